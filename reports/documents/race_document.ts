import { formatCount } from "../../engine/base/count.ts";
import type { Doubt } from "../../engine/base/doubt.ts";
import type { ComparisonRow } from "../../engine/formats/comparison.ts";
import { failureText, labelOf, type Report, type Result } from "../../engine/formats/report.ts";
import { type Block, type Document, table } from "../render/document.ts";
import { formatInterval, formatNumber } from "../render/numbers.ts";
import { doubtNote } from "./doubt_notes.ts";
import { changeWords } from "./row_words.ts";
import { describeRun } from "./summary/environment.ts";

interface Race {
  results: Result[];
  rows: ComparisonRow[][];
  doubts: Doubt[];
}

function raceBlocks({ results, rows, doubts }: Race): Block[] {
  const [first] = results;
  const shared = Object.entries(first.params).filter(([name, value]) =>
    results.every(({ params }) => params[name] === value),
  );
  const own = ({ benchmark, params }: Pick<Result, "benchmark" | "params">): string =>
    labelOf({
      benchmark,
      params: Object.fromEntries(
        Object.entries(params).filter(([name]) => !shared.some(([common]) => common === name)),
      ),
    });
  const cells = rows.flatMap((metrics) =>
    metrics.map((row, at) => {
      const ends = row.interval_percent?.map((percent) => 1 + (row.direction === "higher" ? percent : -percent) / 100);
      return [
        at === 0 || row.metric === "score"
          ? `${own(row)}${row.metric === "score" ? "" : `: ${row.metric}`}`
          : `  · ${row.metric}`,
        formatNumber(row.baseline_score),
        formatNumber(row.candidate_score),
        row.unit,
        formatNumber(row.ratio, 3),
        formatInterval(ends && [Math.min(...ends), Math.max(...ends)], (end) => formatNumber(end, 3)),
        changeWords(row),
        row.verdict,
      ];
    }),
  );
  const details = rows.flatMap((metrics) =>
    metrics.map(({ verdict, metric }, at) => ({ verdict, continues: at > 0 && metric !== "score" })),
  );
  return [
    {
      type: "heading",
      text: `Against ${first.params.command ?? labelOf(first)}, ${formatCount(first.forks.length, "round")}`,
    },
    table(
      ["Contender", ">First", ">Its own", "Unit", ">Ratio", ">99% interval", "In words", "Verdict"],
      cells,
      details,
    ),
    ...results.flatMap(({ failure, ...result }): Block[] =>
      failure ? [{ type: "note", level: "alarm", text: `${own(result)} ${failureText(failure)}` }] : [],
    ),
    ...doubts.map(doubtNote),
  ];
}

export function raceDocument(races: Race[], report: Report): Document {
  return {
    title: "Race",
    blocks: [...races.flatMap(raceBlocks), { type: "text", text: `Measured on ${describeRun(report)}.` }],
  };
}
