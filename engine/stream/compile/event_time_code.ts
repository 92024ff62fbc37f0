// The part of a source's loop that gives each row its event time, and moves the watermark.
import { looksAhead } from "../../job/job.ts";
import { fieldNames } from "../../job/schema.ts";
import { noteBehind, noteLead } from "../../tables/leading_row.ts";
import { declarations, type Fragment, type Head } from "./fragment.ts";

function timeCode(head: Head, { node, before, guarded }: Fragment): string {
  const expression = node.source?.event_time;
  if (expression === undefined) return `const weir_time_ms = ${head.codeOf("weir_time_ms")};`;
  const declared = fieldNames(node.outputs[0].schema).filter((name) => head.cellOf?.(name) === undefined);
  const others = expression.reads.filter((name) => !declared.includes(name));
  before("const { times } = run.source;");
  // A user's function may count its calls, so the row at which the loop stopped is not timed twice.
  const known = expression.calls.length > 0 ? "index === from ? run.stoppedAtMs : NaN" : (head.eventTimeMs ?? "NaN");
  return `let weir_time_ms = ${known};
    if (Number.isNaN(weir_time_ms)) {
      ${declarations(others, head.codeOf)}
      ${guarded(`weir_time_ms = times.timeMs(${expression.code});`)}
    }`;
}

/** The loop stops before a row that is behind the watermark, so that being late does not depend on how rows are batched. */
export function eventTimeCode(head: Head, fragment: Fragment): string {
  const { node, before, after, constant } = fragment;
  const delayMs = node.source?.max_delay ?? 0;
  before("const { leads, passedOnMs } = run.source;\nlet { watermarkMs } = stages[0];");
  after("stages[0].watermarkMs = watermarkMs;");
  if (looksAhead(node)) {
    before("const floorMs = run.source.ahead.floorMs(batch.firstId ?? batch[0].weir_id);");
    return `${timeCode(head, fragment)}
      if (weir_time_ms > watermarkMs) watermarkMs = Math.max(watermarkMs, Math.min(weir_time_ms, floorMs));`;
  }
  return `${timeCode(head, fragment)}
    if (weir_time_ms < watermarkMs) {
      if (watermarkMs > passedOnMs) {
        run.stoppedAtMs = weir_time_ms;
        break;
      }
      ${constant("noteBehind", noteBehind)}(leads, weir_time_ms);
    } else if (weir_time_ms - ${delayMs} > watermarkMs) {
      ${constant("noteLead", noteLead)}(leads, weir_id, weir_time_ms);
      watermarkMs = weir_time_ms - ${delayMs};
    }`;
}
