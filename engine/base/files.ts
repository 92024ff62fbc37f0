import { mkdir, readFile, stat, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import { writeFile as replaceFile } from "atomically";
import { fileError } from "./file_errors.ts";

const MAX_FILE_BYTES = 256 * 2 ** 20;

/** Opening these by name would cut short a file that they lead to, and fails where they lead to a socket. */
const STANDARD_STREAMS = new Map<string, "stdout" | "stderr">([
  ["/dev/stdout", "stdout"],
  ["/dev/fd/1", "stdout"],
  ["/dev/stderr", "stderr"],
  ["/dev/fd/2", "stderr"],
]);

/** What this process has read of its user's, which no output may replace. */
export const filesRead = new Set<string>();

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
