// Opens the libraries as LLamaSharp does: from a level's folder, or from the path that WithLibrary is given.
using System;
using System.IO;
using System.Linq;
using System.Runtime.InteropServices;

string native = Path.Combine(AppContext.BaseDirectory, "runtimes/linux-x64/native/");
string product = args[0] == "snippet" ? GgmlBackend.Prepare("acme", "product") : native + args[0] + "/libproduct.so";
foreach (string name in args[0] == "snippet" ? new[] { "ggml-base", "ggml" } : new[] { "ggml-base", "ggml-cpu", "ggml" })
    NativeLibrary.Load(Path.Combine(Path.GetDirectoryName(product), "lib" + name + ".so"));
var report = Marshal.GetDelegateForFunctionPointer<Report>(NativeLibrary.GetExport(NativeLibrary.Load(product), "product_report"));
Console.WriteLine(Marshal.PtrToStringUTF8(report()));

var modules = File.ReadLines("/proc/self/maps").Where(line => line.Contains("/libggml-") && !line.Contains("-base"));
Console.WriteLine("modules: " + string.Join(" ", modules.Select(line => line.Split(native)[1]).Distinct().Order()) + ";");

delegate nint Report();
