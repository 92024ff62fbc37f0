import { tmpdir } from "node:os";
import { InputError, messageOf } from "./errors.ts";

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
