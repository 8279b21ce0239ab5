// Finds the native libraries that npm installed for this machine, and tells what they will load.
"use strict";

const { execFile } = require("node:child_process");
const fs = require("node:fs");
const path = require("node:path");

/**
 * @typedef {object} CoreEntry
 * @property {string[]} os
 * @property {string[]} cpu
 * @property {string[]} [libc]
 * @property {string} core
 * @property {string} package
 * @property {string} library
 * @property {string[]} [backends]
 */

/** @type {{name: string, ggmlpack: {cores: CoreEntry[]}}} */
const manifest = JSON.parse(fs.readFileSync(path.join(__dirname, "package.json"), "utf8"));

/** @returns {"glibc" | "musl" | ""} */
function cLibrary() {
  if (process.platform !== "linux") {
    return "";
  }
  return fs.readFileSync("/proc/self/maps", "utf8").includes("/ld-musl-") ? "musl" : "glibc";
}

/** @param {string} core */
function entryFor(core) {
  const libc = cLibrary();
  const entry = manifest.ggmlpack.cores.find(
    (e) => e.os[0] === process.platform && e.cpu[0] === process.arch && (e.libc?.[0] ?? "") === libc && e.core === core,
  );
  if (!entry) {
    const wanted = [process.platform, process.arch, libc, core].filter(Boolean).join(" ");
    const offered = new Set(manifest.ggmlpack.cores.map((e) => e.package));
    throw new Error(`${manifest.name} has no libraries for ${wanted}, only ${[...offered].join(", ")}`);
  }
  return entry;
}

/**
 * Returns where a package is installed, or undefined.
 * @param {string} name
 */
function folderOf(name) {
  try {
    return path.dirname(require.resolve(`${name}/package.json`));
  } catch {
    return undefined;
  }
}

/** @type {typeof import("./types").libraryPath} */
function libraryPath(core = "") {
  const entry = entryFor(core);
  const folder = folderOf(entry.package);
  if (!folder) {
    throw new Error(`${entry.package} is missing; install ${manifest.name} on this machine, without --omit=optional`);
  }
  return path.join(folder, entry.library);
}

/** @type {typeof import("./types").libraryFolder} */
function libraryFolder(core = "") {
  return path.dirname(libraryPath(core));
}

/** @type {typeof import("./types").backendFolders} */
function backendFolders(core = "") {
  const folders = [];
  for (const name of entryFor(core).backends ?? []) {
    const folder = folderOf(name);
    if (!folder) {
      continue;
    }
    // Modules whose names collide, as those of two CUDA versions do, each lie in a sub-folder.
    const libraries = path.join(folder, "lib");
    const files = fs.readdirSync(libraries, { recursive: true, encoding: "utf8" });
    const module = files.find((file) => /^(lib)?ggml-.*\.(so|dll)$/.test(path.basename(file)));
    folders.push(path.join(libraries, path.dirname(module ?? "")));
  }
  return folders;
}

/** @type {typeof import("./types").plan} */
async function plan(core = "") {
  const program = path.join(libraryFolder(core), `ggmlpack-chooser${process.platform === "win32" ? ".exe" : ""}`);
  if (!fs.existsSync(program)) {
    throw new Error(`${manifest.name} was built without \`chooser: true\`; load its backendFolders() yourself`);
  }
  return new Promise((resolve, reject) => {
    // A plan that has an error comes with status 1.
    execFile(program, { windowsHide: true }, (failure, output) => {
      try {
        resolve(JSON.parse(output));
      } catch (malformed) {
        reject(failure ?? malformed);
      }
    });
  });
}

/** @type {typeof import("./types").nodeLlamaCppGpu} */
async function nodeLlamaCppGpu() {
  const [best = ""] = (await plan()).chosen;
  if (best.startsWith("cuda") || best === "hip") {
    return "cuda";
  }
  return best === "vulkan" || best === "metal" ? best : false;
}

module.exports = { backendFolders, libraryFolder, libraryPath, nodeLlamaCppGpu, plan };
