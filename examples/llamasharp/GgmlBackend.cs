using System;
using System.IO;
using System.Runtime.InteropServices;
using System.Runtime.Intrinsics.X86;

/// <summary>Makes LLamaSharp use a backend that it would not pick by itself: sycl, hip, cuda13, or cuda12 without a toolkit.</summary>
/// <example>NativeLibraryConfig.LLama.WithLibrary(GgmlBackend.Prepare("sycl"));</example>
public static class GgmlBackend
{
    /// <summary>Opens the backend's ggml with the best CPU module, and returns the path of the library for WithLibrary.</summary>
    /// <exception cref="DllNotFoundException">The package is not referenced, or the backend's driver is missing.</exception>
    public static string Prepare(string backend, string library = "llama")
    {
        bool windows = OperatingSystem.IsWindows();
        string platform = (windows ? "win-" : "linux-") + RuntimeInformation.ProcessArchitecture.ToString().ToLowerInvariant();
        string PathOf(string folder, string name) =>
            Path.Combine(AppContext.BaseDirectory, "runtimes", platform, "native", folder, windows ? name + ".dll" : "lib" + name + ".so");

        NativeLibrary.Load(PathOf(backend, "ggml-base"));
        // libggml takes the CPU module that is already open. Without one it uses the slower one in its own folder.
        bool avx2 = Avx2.IsSupported && Fma.IsSupported && Bmi2.IsSupported;
        string level = Avx512BW.VL.IsSupported ? "avx512" : avx2 ? "avx2" : Avx.IsSupported ? "avx" : "noavx";
        NativeLibrary.TryLoad(PathOf(level, "ggml-cpu"), out _);
        NativeLibrary.Load(PathOf(backend, "ggml"));
        return PathOf(backend, library);
    }
}
