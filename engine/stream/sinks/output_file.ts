// Writes to PATH.part, which becomes PATH when the job has succeeded. A checkpoint keeps the file's length and checksum,
// and a restore cuts it back to that: the rows after it are written again, and so each is there once.
import {
  closeSync,
  constants,
  createReadStream,
  existsSync,
  fstatSync,
  fsyncSync,
  ftruncateSync,
  mkdirSync,
  openSync,
  realpathSync,
  renameSync,
  rmSync,
  type Stats,
  statSync,
  writeFileSync,
} from "node:fs";
import { devNull } from "node:os";
import { basename, dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { crc32 } from "node:zlib";
import type { Checkpointing, Context } from "../operator.ts";

const READER_POLL_MS = 20;

export interface Output {
  append(bytes: Buffer): void;
  snapshot(checkpoint: Checkpointing): object;
  commit(isCutShort: boolean): void;
  close(): void;
}

/** What a checkpoint knows of the file. */
export interface Written {
  bytes: number;
  crc: number;
  /** It survives the renaming of the file, and not a copy. */
  identity?: string;
  /** The run was allowed to replace a file at PATH. */
  overwrite: boolean;
}

/** Whether the path is a pipe or a device, which is written to and never replaced. */
export function isStream(path: string): boolean {
  return existsSync(path) && !statSync(path).isFile() && !statSync(path).isDirectory();
}

/** With its links followed, as far as it exists. */
export function realPath(path: string): string {
  return existsSync(path) ? realpathSync(path) : join(realPath(dirname(path)), basename(path));
}

/** An inode's number is soon used again, so without a time of birth it says nothing. */
function inodeOf({ ino, birthtimeMs }: Stats): string | undefined {
  return birthtimeMs > 0 ? `${ino}/${birthtimeMs}` : undefined;
}

async function checksumOf(path: string, bytes: number): Promise<number> {
  let crc = 0;
  for await (const chunk of bytes > 0 ? createReadStream(path, { end: bytes - 1 }) : []) crc = crc32(chunk, crc);
  return crc;
}

/** Changes nothing unless the file is the one that the checkpoint was taken of. */
async function reclaim(path: string, part: string, written: Written, overwrite: boolean): Promise<void> {
  const candidate = existsSync(part) || !existsSync(path) ? part : path;
  if (candidate === part && existsSync(path) && !overwrite && !written.overwrite)
    throw new Error("it exists, and is not this run's. Move it away, or pass --overwrite.");
  const stats = statSync(candidate, { throwIfNoEntry: false });
  if (stats === undefined && written.bytes === 0) return;
  if (stats === undefined || stats.size < written.bytes)
    throw new Error(`${candidate} is shorter than it was at the checkpoint. Put it back, or run the job anew.`);
  if ((await checksumOf(candidate, written.bytes)) !== written.crc)
    throw new Error(`${candidate} is not the file that this run wrote. Put that one back, or run the job anew.`);
  if (candidate === part) return;
  // Another run's finished output can begin with the very same rows.
  const isOwn = stats.size === written.bytes || (written.identity && written.identity === inodeOf(stats));
  if (!isOwn && !overwrite)
    throw new Error("it goes on past the checkpoint, and may be another run's. To cut it back, pass --overwrite.");
  renameSync(path, part);
}

async function openFile(path: string, { restored, overwrite }: Context): Promise<Output> {
  const part = `${path}.part`;
  const saved = restored?.state as Written | undefined;
  if (saved === undefined && existsSync(path) && !overwrite)
    throw new Error("it exists. Move it away, or pass --overwrite.");
  mkdirSync(dirname(path), { recursive: true });
  if (saved === undefined) rmSync(part, { force: true });
  else await reclaim(path, part, saved, overwrite);
  let crc = saved?.crc ?? 0;
  const descriptor = openSync(part, "a");
  ftruncateSync(descriptor, saved?.bytes ?? 0);
  return {
    append(bytes) {
      writeFileSync(descriptor, bytes);
      crc = crc32(bytes, crc);
    },
    snapshot({ flush }): Written {
      flush(part);
      const stats = fstatSync(descriptor);
      return { bytes: stats.size, crc, identity: inodeOf(stats), overwrite: overwrite || saved?.overwrite === true };
    },
    commit(isCutShort) {
      fsyncSync(descriptor);
      // Part of an output never replaces a whole file, which may be the job's own source.
      if (!isCutShort || !existsSync(path)) renameSync(part, path);
    },
    close: () => closeSync(descriptor),
  };
}

/** Opening a pipe blocks until it has a reader, and a thread that is blocked there cannot be ended. */
async function openOnceRead(path: string): Promise<number> {
  for (;;) {
    try {
      const probe = openSync(path, constants.O_WRONLY | constants.O_NONBLOCK);
      const descriptor = openSync(path, constants.O_WRONLY);
      closeSync(probe);
      return descriptor;
    } catch (thrown) {
      if ((thrown as NodeJS.ErrnoException).code !== "ENXIO" || !statSync(path).isFIFO()) throw thrown;
    }
    await sleep(READER_POLL_MS);
  }
}

async function openStream(path: string, { restored }: Context): Promise<Output> {
  if (restored && path !== devNull)
    throw new Error("it is a pipe or a device, so a restore would repeat rows. Run the job anew.");
  const descriptor = await openOnceRead(path);
  return {
    append: (bytes) => writeFileSync(descriptor, bytes),
    snapshot: (): Written => ({ bytes: 0, crc: 0, overwrite: true }),
    commit() {},
    close: () => closeSync(descriptor),
  };
}

export function openOutput(path: string, context: Context): Promise<Output> {
  return isStream(path) ? openStream(path, context) : openFile(path, context);
}
