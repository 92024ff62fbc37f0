// The program of a thread that scans pieces of a file for a source.
import { type MessagePort, parentPort } from "node:worker_threads";
import { nameThread } from "../../runtime/thread.ts";
import { Cells } from "../../tables/scan/cells.ts";
import type { LineLayout } from "../../tables/scan/line_layout.ts";
import { Scanner } from "../../tables/scan/lines.ts";

/** Room for one piece and its cells. */
export interface Tray {
  bytes: SharedArrayBuffer;
  cells: SharedArrayBuffer;
}

export type ScannerMessage =
  | { kind: "file"; layout: LineLayout; trays: Tray[] }
  /** It is answered with the count of lines. */
  | { kind: "piece"; tray: number; length: number };

const port = parentPort as MessagePort;
let scan = (_tray: number, _length: number): number => 0;

nameThread("scanner");
port.on("message", (message: ScannerMessage) => {
  if (message.kind === "piece") return port.postMessage(scan(message.tray, message.length));
  const scanner = new Scanner(message.layout);
  const { trays } = message;
  const cells = trays.map((tray) => new Cells(tray.cells));
  scan = (tray, length) => scanner.fill(Buffer.from(trays[tray].bytes, 0, length), cells[tray]);
});
