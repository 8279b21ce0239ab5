using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Security.Cryptography;
using System.Text.RegularExpressions;
using Microsoft.Build.Framework;
using Microsoft.Build.Utilities;

// Chooses the target platform's files from the backend packages, and joins those that were cut up to fit a feed.
public class GgmlpackGather : Task
{
    public ITaskItem[] Files { get; set; } = new ITaskItem[0];
    public ITaskItem[] Backends { get; set; } = new ITaskItem[0];
    public ITaskItem[] Products { get; set; } = new ITaskItem[0];
    public string Platform { get; set; }
    public string VendorRuntime { get; set; }
    public string Folder { get; set; }
    public string JoinFolder { get; set; }

    // Each is named by its path in the output, and has the file to copy as Source.
    [Output] public ITaskItem[] Gathered { get; set; }

    public override bool Execute()
    {
        // Older projects name a system's version, as in win10-x64.
        var platform = Regex.Replace(Platform.ToLowerInvariant(), @"^(win|osx)[\d.]+-", "$1-");
        foreach (var backend in Backends.Where(b => !List(b, "Platforms").Contains(platform)))
            Log.LogWarning(null, "GGMLPACK1", null, null, 0, 0, 0, 0, "{0} has no files for {1}, only for {2}. Reference it for those alone, or set GgmlpackPlatform.",
                backend.ItemSpec, platform, string.Join(", ", List(backend, "Platforms")));

        var withRuntime = !"false".Equals(VendorRuntime, StringComparison.OrdinalIgnoreCase);
        var wanted = Files.Where(f => f.GetMetadata("Platform") == platform && (withRuntime || f.GetMetadata("Vendor") != "true")).ToList();
        var placed = wanted.GroupBy(f => f.GetMetadata("Product")).SelectMany(files => Place(files.ToList(), FolderOf(files.Key, platform)));
        var gathered = new List<ITaskItem>();
        foreach (var file in placed.GroupBy(f => f.Key, f => f.Value))
        {
            var first = file.First();
            var clash = file.FirstOrDefault(f => f.GetMetadata("Sha256") != first.GetMetadata("Sha256"));
            if (clash != null)
            {
                Log.LogError("{0} and {1} differ, and both belong at {2}. Reference one version of each product's packages. Of two products, build one with library-prefix.", first.ItemSpec, clash.ItemSpec, file.Key);
                continue;
            }
            var source = first.GetMetadata("Piece") == "" ? first.ItemSpec : Join(file.Where(f => f.GetMetadata("Owner") == first.GetMetadata("Owner")));
            var item = new TaskItem(Escape(file.Key));
            item.SetMetadata("RelativePath", Escape(file.Key));
            item.SetMetadata("Source", Escape(source));
            gathered.Add(item);
        }
        Gathered = gathered.ToArray();
        return !Log.HasLoggedErrors;
    }

    // A product goes where its binding looks. One with private library names makes way for another, in a folder named after it.
    string FolderOf(string name, string platform)
    {
        var folder = Folder ?? "";
        var product = Products.FirstOrDefault(p => p.ItemSpec == name);
        if (product == null)
            return folder;
        var others = Products.Where(p => p.ItemSpec != name).ToList();
        var home = product.GetMetadata("Home");
        if (home != "" && (folder == "" || others.Any()))
        {
            var words = platform.Split('-');
            return home.Replace("{os}", words.First() == "osx" ? "macos" : words.First()).Replace("{arch}", words.Last());
        }
        var makesWay = product.GetMetadata("Private") == "true" && others.Any(p => p.GetMetadata("Home") == "");
        return makesWay ? Path.Combine(folder, name) : folder;
    }

    // Gives each of one product's files with its path in the output.
    IEnumerable<KeyValuePair<string, ITaskItem>> Place(List<ITaskItem> files, string folder)
    {
        // A second core takes the place of the first, unless a backend of the first is referenced too.
        var secondAlone = files.Any(f => f.GetMetadata("Core") != "") && !files.Any(f => f.GetMetadata("Core") == "" && f.GetMetadata("Backend") == "true");
        return files.Where(f => !secondAlone || f.GetMetadata("Core") != "")
            .Select(f => new KeyValuePair<string, ITaskItem>(Destination(f, folder, secondAlone), f));
    }

    string Destination(ITaskItem file, string folder, bool secondAlone)
    {
        var crowded = Backends.Any(b => List(file, "Rivals").Contains(b.ItemSpec));
        return Path.Combine(folder, crowded ? file.GetMetadata("Folder") : secondAlone ? "" : file.GetMetadata("Core"), file.GetMetadata("Path")).Replace('\\', '/');
    }

    string Join(IEnumerable<ITaskItem> pieces)
    {
        var first = pieces.First();
        var wanted = first.GetMetadata("Sha256");
        var joined = Path.Combine(JoinFolder, wanted.Substring(0, 32));
        if (File.Exists(joined) && Sha256(joined) == wanted)
            return joined;

        Directory.CreateDirectory(JoinFolder);
        var temporary = joined + "." + Path.GetRandomFileName();
        try
        {
            using (var output = File.Create(temporary))
                foreach (var piece in pieces.OrderBy(p => int.Parse(p.GetMetadata("Piece"))))
                    using (var input = File.OpenRead(piece.ItemSpec))
                        input.CopyTo(output);
            if (Sha256(temporary) != wanted)
            {
                Log.LogError("{0} does not match its SHA-256 once joined from the parts of {1}. Delete those packages from the NuGet cache, and restore again.",
                    first.GetMetadata("Path"), first.GetMetadata("Owner"));
            }
            // A build for another framework may have got there first.
            else if (!File.Exists(joined) || Sha256(joined) != wanted)
            {
                File.Delete(joined);
                File.Move(temporary, joined);
            }
        }
        catch (IOException error)
        {
            if (!File.Exists(joined) || Sha256(joined) != wanted)
                Log.LogError("Cannot join {0} from the parts of {1}: {2}", first.GetMetadata("Path"), first.GetMetadata("Owner"), error.Message);
        }
        finally
        {
            File.Delete(temporary);
        }
        return joined;
    }

    static string Sha256(string path)
    {
        using (var hash = SHA256.Create())
        using (var input = new FileStream(path, FileMode.Open, FileAccess.Read, FileShare.Read, 1 << 20))
            return BitConverter.ToString(hash.ComputeHash(input)).Replace("-", "").ToLowerInvariant();
    }

    static string[] List(ITaskItem item, string name) => item.GetMetadata(name).Split(' ');

    static string Escape(string text) => Regex.Replace(text, @"[%$@;*?'()]", m => "%" + ((int)m.Value[0]).ToString("X2"));
}
