// Written by `make types` from the source. Do not edit it.

type Doubt = { code: string; message: string; count?: number | undefined; effect?: "notes" | "voids" | undefined };

type Environment = {
  dirty: boolean | null;
  runtime: string | null;
  v8: string | null;
  flags: string[] | null;
  platform: string | null;
  cpu_model: string | null;
  cores: number | null;
  cpu_quota_cores: number | null;
  memory_bytes: number | null;
  runner: string | null;
  reference_loop_ns: number | null;
};

type Result = {
  benchmark: string;
  params: Record<string, string>;
  mode: string;
  unit: string;
  direction: "higher" | "lower";
  direction_unknown?: boolean | undefined;
  exact?: boolean | undefined;
  score: number | null;
  interval: [number, number] | null;
  forks: number[][];
  summary: { count: number; standard_deviation: number } | null;
  histograms?: [number, number][][][] | undefined;
  secondary: Record<
    string,
    {
      unit: string;
      direction: "higher" | "lower";
      direction_unknown?: boolean | undefined;
      exact?: boolean | undefined;
      score: number | null;
      interval: [number, number] | null;
      forks: number[][];
      summary: { count: number; standard_deviation: number } | null;
    }
  >;
  warnings: Doubt[];
  unread_getters?: string[] | undefined;
  failure: { cause: string; location: string | null } | null;
  stands_for?: string | undefined;
  profiled: string | null;
  threshold_percent: number | null;
  plan?: Record<string, string> | undefined;
  node_args: string[] | null;
  node_args_by_fork?: string[][] | undefined;
  pairing?: string | undefined;
  kept_memory?: { bytes_per_op: number; at_most_bytes_per_op: number } | undefined;
  unaffected?: boolean | undefined;
  pipeline: {
    offered_rate_rows_per_second: number;
    throughput_rows_per_second: number | null;
    cpu_time_ns_per_row: number | null;
    event_time_latency_p50_ms: number | null;
    event_time_latency_p95_ms: number | null;
    event_time_latency_p99_ms: number | null;
    event_time_latency_max_ms: number | null;
    latency_growth_ratio: number | null;
    backlog_growth_ms_per_second: number | null;
    samples: number;
    complete_samples: number;
    sustainable_samples: number;
    keeps_up_samples: number;
  } | null;
  evidence:
    | {
        warmup_scores: number[];
        wall_ms: number[];
        cpu_ms: number[];
        gc_ms: number[];
        run_queue_ms: (number | null)[];
        other_load_cores: (number | null)[];
        deoptimisations: (number | null)[];
      }[]
    | null;
};

export type Report = {
  kind: "report";
  version: 1;
  created_at: string | null;
  commit: string | null;
  committed_at?: string | undefined;
  branch?: string | undefined;
  environment: Environment;
  warnings: Doubt[];
  results: Result[];
  shard?: { index: number; count: number } | undefined;
  name_suffix?: string | undefined;
};

export type Comparison = {
  kind: "comparison";
  version: 1;
  method: "stored" | "paired" | "capacity";
  confidence_percent: number | null;
  threshold_percent: number;
  baseline: { commit: string | null; environment: Environment };
  candidate: { commit: string | null; environment: Environment };
  warnings: Doubt[];
  results: {
    benchmark: string;
    params: Record<string, string>;
    mode: string;
    metric: string;
    unit: string;
    direction: "higher" | "lower";
    baseline_score: number | null;
    candidate_score: number | null;
    ratio: number | null;
    change_percent: number | null;
    interval_percent: [number, number] | null;
    threshold_percent: number;
    verdict: "failed" | "worse" | "inconclusive" | "better" | "not_slower" | "equivalent" | "incomparable";
    weak: boolean;
    allowed: boolean;
    reason: string | null;
    put_down_to_host?: boolean | undefined;
    unaffected?: boolean | undefined;
  }[];
  added: { benchmark: string; params: Record<string, string>; mode: string }[];
  removed: { benchmark: string; params: Record<string, string>; mode: string }[];
  outcome?: "passed" | "failed" | "could_not_tell" | undefined;
  changed_functions?: { file: string; name: string; benchmarks: string[] }[] | undefined;
  timed_in_doubt?: { benchmark: string; reason: string }[] | undefined;
  reproduce?: string | undefined;
  explanations?:
    | {
        benchmark: string;
        params: Record<string, string>;
        mode: string;
        baseline_ns?: number | undefined;
        candidate_ns?: number | undefined;
        functions: {
          name: string;
          file: string | null;
          line: number | null;
          baseline_ns: number;
          candidate_ns: number;
          gained_ns: number;
          source_changed?: boolean | undefined;
          file_changed?: boolean | undefined;
          changed_caller?: { name: string; file: string | null; line: number | null } | undefined;
        }[];
      }[]
    | undefined;
  round_trips?: { route: string; remote: string; line: string; baseline: number; candidate: number }[] | undefined;
  shard?: { index: number; count: number } | undefined;
};

interface CompareOptions {
  /** The smallest change that matters: 5 for stored results and 2 for paired ones. A benchmark's own comes first. */
  thresholdPercent?: number;
  /** Fork i of each side ran in turns with the other. The comparison may then be made again after every pair. */
  paired?: boolean;
  /** The number of rows in the whole suite, when these reports hold only part of it. */
  rowsJudged?: number;
  /** Benchmarks whose slowdown is intended. */
  allow?: RegExp;
  /** The codes of doubts that are to note only. */
  accept?: string[];
}

/**
 * Gives a verdict for each metric of each benchmark, worst first.
 */
export declare function compareReports(baseline: Report, candidate: Report, options?: CompareOptions): Comparison;

/**
 * Reads a report, a run folder, or the results of JMH, Go, hyperfine or vitest, or custom JSON. Several are merged.
 */
export declare function readReport(...paths: string[]): Promise<Report>;

// biome-ignore lint/complexity/noUselessEmptyExport: without it, all that is declared is exported.
export {};
