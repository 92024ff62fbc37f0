import { mkdir, readFile, stat, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname } from "node:path";
import { writeFile as replaceFile } from "atomically";
import { InputError, messageOf } from "./errors.ts";

const MAX_FILE_BYTES = 256 * 2 ** 20;

const REMEDIES: Record<string, string> = {
  ENOENT: "there is no such file. Check the path.",
  EISDIR: "it is a folder. Name a file.",
  ENOTDIR: "part of its path is a file, not a folder. Check the path.",
  EEXIST: "part of its path is a file, not a folder. Check the path.",
  EACCES: "permission is denied. Check its owner and mode.",
  EPERM: "permission is denied. Check its owner and mode.",
  EROFS: "the file system is read-only. Choose another place.",
  ENOSPC: "the disk is full. Free some space, or choose another place.",
  ERR_ENCODING_INVALID_ENCODED_DATA: "it is not UTF-8 text. Save it as UTF-8.",
};

const WRITE_REMEDIES: Record<string, string> = {
  ...REMEDIES,
  ENOENT: "its folder is gone, or takes no new files. Choose another place.",
  EFBIG: "it would pass the limit on a file's size. Raise that limit (ulimit -f).",
};

/** Opening these by name would cut short a file that they lead to, and fails where they lead to a socket. */
const STANDARD_STREAMS = new Map<string, "stdout" | "stderr">([
  ["/dev/stdout", "stdout"],
  ["/dev/fd/1", "stdout"],
  ["/dev/stderr", "stderr"],
  ["/dev/fd/2", "stderr"],
]);

/** What this process has read of its user's, which no output may replace. */
export const filesRead = new Set<string>();

/** Turns a failed file operation into a message with its cause and remedy. */
export function fileError(action: "read" | "write", path: string, thrown: unknown): InputError {
  if (thrown instanceof InputError) return thrown;
  const remedies = action === "write" ? WRITE_REMEDIES : REMEDIES;
  const cause = remedies[(thrown as NodeJS.ErrnoException).code ?? ""] ?? messageOf(thrown);
  return new InputError(`Cannot ${action} ${path}: ${cause}`);
}

export function temporaryFileError(thrown: unknown): InputError {
  return new InputError(`${fileError("write", tmpdir(), thrown).message} TMPDIR names the place for temporary files.`);
}

/** Reads a whole UTF-8 file, without its byte-order mark. */
export async function readText(path: string, maxBytes: number = MAX_FILE_BYTES): Promise<string> {
  filesRead.add(path);
  try {
    const { size } = await stat(path);
    if (size > maxBytes) {
      const megabytes = (bytes: number): number => Math.ceil(bytes / 2 ** 20);
      throw new Error(`it has ${megabytes(size)} MiB, and the limit is ${megabytes(maxBytes)} MiB. Split it.`);
    }
    return new TextDecoder("utf-8", { fatal: true }).decode(await readFile(path));
  } catch (thrown) {
    throw fileError("read", path, thrown);
  }
}

/** Writes a file whole and flushed, or not at all. Missing folders are made. A pipe or a device is written into. */
export async function writeAtomic(path: string, content: string | Uint8Array): Promise<void> {
  try {
    const stream = STANDARD_STREAMS.get(path);
    const existing = await stat(path).catch(() => undefined);
    if (stream !== undefined) {
      await new Promise((resolve) => process[stream].write(content, resolve));
    } else if (existing !== undefined && !existing.isFile()) {
      await writeFile(path, content);
    } else {
      // The library would hide why a folder cannot be made.
      await mkdir(dirname(path), { recursive: true });
      await replaceFile(path, content, { timeout: 500 });
    }
  } catch (thrown) {
    throw fileError("write", path, thrown);
  }
}

export function writeJson(path: string, value: unknown): Promise<void> {
  return writeAtomic(path, `${JSON.stringify(value, null, 2)}\n`);
}
