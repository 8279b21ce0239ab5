/** Why a backend is not loaded. */
export interface Reason {
  backend: string;
  /** A fixed word, such as "driver-too-old". */
  reason: string;
  /** The cause and the remedy, for people. */
  message: string;
}

export interface Device {
  /** The name that ggml knows it by. */
  name: string;
  description: string;
  backend: string;
  type: string;
  /** In bytes. */
  memory: number;
}

/** What libggml loads on this machine. It has more keys, which ggmlpack's manual lists. */
export interface Plan {
  /** The CPU level, such as "haswell". */
  level: string;
  /** The backends, best first. The CPU is among them. */
  chosen: string[];
  rejected: Reason[];
  /** Best first. */
  devices: Device[];
  warnings: string[];
  /** Set if what was asked for cannot be had. The plan then holds at most the CPU. */
  error?: string;
}

/** On Windows, "msvc" has the backends that MSVC built. A further self-contained build has its backend's name. */
export type Core = string;

/** Returns the folder to give to a binding. It loads nothing. */
export function libraryFolder(core?: Core): string;

/** Returns the path of libggml. */
export function libraryPath(core?: Core): string;

/** Returns the folders of the installed backends, for a program that loads them without the chooser. */
export function backendFolders(core?: Core): string[];

/** Returns what libggml will load, and why not the rest. The first call on a machine tries the backends. */
export function plan(core?: Core): Promise<Plan>;

/** Returns the value of node-llama-cpp's option `gpu` that gives the best backend for this machine. */
export function nodeLlamaCppGpu(): Promise<"cuda" | "vulkan" | "metal" | false>;
