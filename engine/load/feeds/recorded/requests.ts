// The requests that a service really got, from its access log or a HAR, as rows.
import { createReadStream } from "node:fs";
import { formatCount } from "../../../base/count.ts";
import { InputError } from "../../../base/errors.ts";
import { fileError } from "../../../base/file_errors.ts";
import { filesRead } from "../../../base/files.ts";
import type { PlainRow } from "../../../tables/row_file.ts";
import { piecesOf } from "../../../tables/scan/pieces.ts";
import type { Tally } from "../../../tables/tally.ts";
import { type TimeReader, timeParser } from "../../../tables/time_parser.ts";
import { type Request, requestInJson, requestInText } from "./log_lines.ts";

const BATCH_ROWS = 340;
/** A log may have several other lines for each request. */
const LEAST_SHARE = 0.05;
const MOST_IN_A_SECOND = 100_000;
const ANY_REQUEST = /\b(GET|HEAD|POST|PUT|DELETE)\s(\/|https?:)/;
const LINE_READERS = { text: requestInText, json: requestInJson };

export interface Recording {
  format: "text" | "json" | "har";
  /** Only these are sent. */
  methods: string[];
}

const linesOf = (piece: Buffer): string[] =>
  piece
    .toString()
    .split("\n")
    .filter((line) => line.trim() !== "");

/** Undefined for a file that is neither a log nor a HAR. */
export async function formatOf(path: string): Promise<Recording["format"] | undefined> {
  filesRead.add(path);
  if (/\.har(\.gz)?$/i.test(path)) return "har";
  try {
    // A HAR may be one endless line.
    for await (const opening of createReadStream(path, { end: 99 }))
      if (/^\s*\{\s*"log"\s*:\s*\{/.test(opening)) return "har";
    for await (const piece of piecesOf(path)) {
      const lines = linesOf(piece);
      return (["text", "json"] as const).find(
        (format) => lines.filter((line) => LINE_READERS[format](line)).length > LEAST_SHARE * lines.length,
      );
    }
  } catch {
    // The reader of rows says what is wrong with it.
  }
  return undefined;
}

/** Whether its lines hold requests, in whatever format. */
export async function looksLikeLog(path: string): Promise<boolean> {
  for await (const piece of piecesOf(path)) {
    const lines = linesOf(piece);
    return lines.filter((line) => ANY_REQUEST.test(line)).length > LEAST_SHARE * lines.length;
  }
  return false;
}

async function* entriesOf(path: string, { format }: Recording, tally: Tally): AsyncGenerator<(Request | undefined)[]> {
  if (format === "har") {
    const onOtherHost = (service: string): void =>
      tally.add("other_hosts", (count) => [path, formatCount(count, "request"), service]);
    yield* (await import("./har.ts")).harRequests(path, onOtherHost);
  } else {
    for await (const piece of piecesOf(path)) yield linesOf(piece).map(LINE_READERS[format]);
  }
}

/** Null for a time that is missing or cannot be read. Only a replay at the file's own times needs one. */
function timesOf(label: string): (spelled: unknown) => number | null {
  let read: TimeReader | undefined;
  let last: { spelled: unknown; timeMs: number | null } = { spelled: undefined, timeMs: null };
  return (spelled) => {
    if (spelled === last.spelled) return last.timeMs;
    last = { spelled, timeMs: null };
    try {
      read ??= timeParser([spelled], { label });
      last.timeMs = read(spelled);
    } catch {
      // It stays null.
    }
    return last.timeMs;
  };
}

/** In the file's order. A log that counts whole seconds has each second's requests spread over it. */
export async function* readRequests(path: string, recording: Recording, tally: Tally): AsyncGenerator<PlainRow[]> {
  const timeOf = timesOf(path);
  const ready: Request[] = [];
  let second: Request[] = [];
  let hasAny = false;
  function endSecond(): void {
    for (const [at, request] of second.entries()) {
      if (typeof request.time === "number" && request.time % 1000 === 0) request.time += (1000 * at) / second.length;
      ready.push(request);
    }
    second = [];
  }
  const unsent =
    (method: string) =>
    (count: number): [string, string] => [path, `${formatCount(count, "request")} with ${method}`];
  try {
    for await (const entries of entriesOf(path, recording, tally)) {
      for (const request of entries) {
        if (request === undefined) tally.add("no_request", (count) => [path, formatCount(count, "line")]);
        else if (!recording.methods.includes(request.method))
          tally.add("unsent_method", unsent(request.method), request.method);
        else {
          hasAny = true;
          request.time = timeOf(request.time);
          if (request.time === null || request.time !== second[0]?.time || second.length >= MOST_IN_A_SECOND)
            endSecond();
          second.push(request);
        }
      }
      while (ready.length >= BATCH_ROWS) yield ready.splice(0, BATCH_ROWS) as unknown as PlainRow[];
    }
  } catch (thrown) {
    throw fileError("read", path, thrown);
  }
  if (!hasAny)
    throw new InputError(
      `Cannot replay ${path}: it has no request with ${recording.methods.join(" or ")}. Name its methods with --methods.`,
    );
  endSecond();
  while (ready.length > 0) yield ready.splice(0, BATCH_ROWS) as unknown as PlainRow[];
}
