// `compare --serve --explain`: each side's server once more, with the probe in it.
import type { Caller } from "../../../engine/base/caller.ts";
import { RunFailure } from "../../../engine/base/errors.ts";
import type { RoundTripChange } from "../../../engine/formats/comparison.ts";
import { emptyProgram, type Program } from "../../../engine/formats/program.ts";
import type { Pairing } from "../../../engine/gate/pairing.ts";
import type { Side } from "../../../engine/harness/define/side.ts";
import { roundTripChanges } from "../../../reports/diagnose/program/round_trips.ts";
import type { Service } from "../../bench/commands.ts";
import { watchProgram } from "../../diagnose/watch_program.ts";

/** Few enough that hardly any two requests wait for one connection. */
const RATE = 50;
const WATCH = { intervalMs: 1000, durationMs: 6000 };

async function countersOf(service: Service, side: Side, name: string, caller: Caller): Promise<Program> {
  const { command, ready, path: target, rate = RATE, ...rest } = service;
  const offer = {
    ...rest,
    target,
    serve: { command, ready },
    params: {},
    payloadSize: 256,
    rate: Math.min(RATE, rate),
  };
  const place = { cwd: side.folder, env: { ...side.env, WEIR_SIDE: name } };
  let last: Program | undefined;
  for await (const { program } of watchProgram({ name, offer, place }, { ...WATCH, ...caller })) last = program;
  return last ?? emptyProgram();
}

/** A run that fails costs only the explanation. */
export async function explainService(
  service: Service,
  pairings: Pairing[],
  caller: Caller,
): Promise<RoundTripChange[]> {
  const runs = pairings.find(({ runs: [{ side }] }) => side.command?.serves)?.runs;
  if (runs === undefined) return [];
  caller.progress("Counting each side's round trips");
  const names = ["baseline", "candidate"];
  try {
    return roundTripChanges(
      await Promise.all(runs.map(({ side }, at) => countersOf(service, side, names[at], caller))),
    );
  } catch (thrown) {
    if (!(thrown instanceof RunFailure)) throw thrown;
    caller.progress(`There is no explanation. ${thrown.message}`);
    return [];
  }
}
