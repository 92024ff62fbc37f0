// A slow profile, by the user's functions.
import inspector, { type Profiler, Session } from "node:inspector";
import { rowOf } from "./counters.ts";
import { ownLineAt } from "./lines.ts";

const SAMPLE_MS = 10;
/** V8 counts samples by line, and gives no column. */
const END_OF_LINE = 1e6;

/** A function of the user's answers for the packages and built-ins that it calls. */
function count({ nodes }: Profiler.Profile): void {
  const owners = new Map<number, { name: string; line: string }>();
  // A parent is listed before its children.
  for (const { id, callFrame, children = [], hitCount = 0, positionTicks = [] } of nodes) {
    const { url, lineNumber, columnNumber, functionName } = callFrame;
    const line = ownLineAt(url, lineNumber + 1, columnNumber + 1);
    const own = line === undefined ? undefined : { name: functionName || "(anonymous)", line };
    const owner = own ?? owners.get(id);
    for (const child of children) if (owner) owners.set(child, owner);
    if (owner === undefined || hitCount === 0) continue;
    const [busiest] = own ? positionTicks.sort((a, b) => b.ticks - a.ticks) : [];
    const inside = busiest && busiest.line > lineNumber + 1 ? ownLineAt(url, busiest.line, END_OF_LINE) : undefined;
    rowOf("functions", { name: owner.name, line: inside ?? owner.line }).cpu_ms += hitCount * SAMPLE_MS;
  }
}

/**
 * The function that it gives counts the samples so far, and says whether to go on. Profiles overlap, since starting the
 * profiler anew is costly.
 */
export function watchFunctions(): (goesOn: boolean) => void {
  const { profile, profileEnd } = Object(inspector).console;
  const session = new Session();
  let running: string | undefined;
  let turns = 0;
  session.connect();
  session.post("Profiler.enable");
  session.post("Profiler.setSamplingInterval", { interval: SAMPLE_MS * 1000 });
  session.on("Profiler.consoleProfileFinished", ({ params }) => count(params.profile));
  return (goesOn) => {
    const ending = running;
    running = goesOn ? `weir ${turns++}` : undefined;
    if (running) profile(running);
    if (ending) profileEnd(ending);
  };
}
