// What one server of a pair showed: a benchmark for each route, and one for the CPU time of all.
import { doubt } from "../../../engine/base/doubt.ts";
import type { Report } from "../../../engine/formats/report.ts";
import { denseOf } from "../../../engine/load/latency_counts.ts";
import { percentileMs, toHistogram } from "../../../engine/load/latency_histogram.ts";
import type { Ledger } from "../../../engine/load/ledger.ts";
import { metricFrom } from "../../../engine/stats/estimate.ts";
import { type ResultDraft, reportFrom } from "../../../reports/read/foreign.ts";

const CPU_TIME = "CPU time for a request";

const NO_SUCH_ROUTE = ["status 404", "status 405"];

const reading = (value: number, unit: string) => metricFrom([[value]], unit, "lower");

export function reportOfServer(
  { routes, counts, failures }: Ledger,
  cpuMs: number | null,
  isBaseline: boolean,
): Report {
  const causes = [...failures.byCause.keys()];
  const results = [...routes.tallies].flatMap(([route, { sent, failed, totalUs, latencies }]): ResultDraft[] => {
    const mostlyFails = failed > sent / 2;
    // The quick refusal of a route that the change adds is no score to hold it to.
    if (mostlyFails && isBaseline && causes.every((cause) => NO_SUCH_ROUTE.includes(cause))) return [];
    const meanMs = totalUs / sent / 1000;
    const p99Ms = percentileMs(toHistogram(denseOf(latencies)), 99);
    const secondary = {
      ...(p99Ms !== null && { p99: reading(p99Ms, "ms") }),
      failures: reading(failed / sent, "share"),
    };
    const failing = doubt("failing_route", route, causes.slice(0, 3).join(", "));
    const fault = isBaseline ? { failure: { cause: failing.message, location: null } } : { warnings: [failing] };
    const score = { benchmark: route, params: {}, mode: "avgt", ...reading(meanMs, "ms/op"), secondary } as const;
    return [mostlyFails ? { ...score, ...fault } : score];
  });
  // A baseline that refuses a route does less work than its candidate.
  const didAll = results.filter(({ failure }) => !failure).length === routes.tallies.size;
  if (cpuMs !== null && didAll)
    results.push({ benchmark: CPU_TIME, params: {}, mode: "avgt", ...reading(cpuMs / counts.sent, "ms/op") });
  return reportFrom(results, "the server's results");
}
