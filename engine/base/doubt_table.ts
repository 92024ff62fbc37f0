// Every reason that Weir can have to doubt an answer: its effect, its words and its remedy.
// One that "notes" leaves the answer true as it is worded. One that "voids" means that it may be false.

export interface DoubtKind {
  effect: "notes" | "voids";
  /** Takes the facts of one case. */
  words(...facts: never[]): string;
  remedy: string;
}

function kindWith(effect: DoubtKind["effect"]) {
  return <Facts extends (string | undefined)[]>(words: (...facts: Facts) => string, remedy = "") => ({
    effect,
    words,
    remedy,
  });
}

const notes = kindWith("notes");
const voids = kindWith("voids");

const aside = (figures?: string): string => (figures === undefined ? "" : ` (${figures})`);

/** Without their figures, these speak of several benchmarks at once. */
export const OF_A_SCORE = {
  empty_body: notes(
    (times?: string) => `no slower than an empty body${aside(times)}, so V8 may have dropped the work.`,
    "Return the result, take the input from setup, or do more in each call.",
  ),
  input_changed: voids(
    (cost?: string) => `run changes what setup gave it, and with it the cost of a call${aside(cost)}.`,
    "Give each call its own copy with beforeEach.",
  ),
  unawaited_work: voids(
    () => "run leaves promises or timers behind, and their work is not timed.",
    "Await them, as with Promise.all, and clear a timer that is no longer needed.",
  ),
  uncalled_closure: voids(
    () => "the body only makes a function, and nothing calls it, so its work is not timed.",
    "Call the function in the body.",
  ),
  unsettled: notes(
    (cause?: string) => `the code did not settle${cause === undefined ? "" : `: ${cause}`}.`,
    "Look for state that grows from call to call, or set the warm-up with -w.",
  ),
  warming_up: notes(
    (gain?: string) => `still warming up: later iterations are faster than earlier ones${aside(gain)}.`,
    "Warm up longer, with -wi 10.",
  ),
  two_groups: notes(
    (scores?: string) => `forks fall into two groups${aside(scores)}.`,
    "Run more forks with -f 10, or look with weir profile cpu.",
  ),
  busy_host: notes(
    (load?: string) => `the host was busy with other work${aside(load)}.`,
    "Measure on a quiet one, or judge changes with weir compare.",
  ),
  too_many_threads: notes(
    (counts?: string) => `more threads than cores${aside(counts)}, so the scheduler is measured too.`,
    "Lower the parallelism.",
  ),
  too_few_samples: notes(
    (forks?: string) => `too few samples to be evidence${aside(forks)}: a verdict needs 3 forks.`,
    "Run with -f 3.",
  ),
  lost_rows: voids((share?: string) => `samples lost rows${aside(share)}.`, "Find where with weir feed."),
  backlog: notes((growth?: string) => `backlog growing at the offered rate${aside(growth)}.`, "Lower the rate."),
  near_limit: notes(
    (share?: string) => `only some samples kept up with the offered rate${aside(share)}.`,
    "It is near its limit or the host is busy: lower the rate, or run it again.",
  ),
};

const OF_A_RUN = {
  unstable: notes((spread: string, cause: string) => `unstable (${spread}). ${cause}`),
  cases_missing: voids(
    (where: string, cause: string) => `${where} threw after its run, so any later benchmarks are missing: ${cause}.`,
    "Its results are made up under Weir. Let it go on whatever they are.",
  ),
  vite_plugin: voids(
    (plugin: string, file: string) => `Vite's plugin ${plugin} rewrites ${file}, which does not carry over to Weir.`,
    "Measure the built code, or run vitest itself with --exec and --results.",
  ),
  short_plan: notes(
    () => "This is a short plan, with few and brief iterations.",
    "For figures to keep, run without --short.",
  ),
  not_measured: notes(
    () => "A command's CPU time and peak memory are not measured here.",
    "That needs Linux, with perl on the PATH.",
  ),
  interrupted: voids((when: string) => `It was interrupted ${when}.`, "What had finished is kept. Run it again."),
};

const OF_A_COMPARISON = {
  undecided: voids(
    (rows: string) => `A large slowdown is not ruled out for ${rows}.`,
    "Each row's reason says what would settle it.",
  ),
  not_compared: voids(
    (rows: string) => `Both sides have ${rows}, but no comparison could be made.`,
    "Each row says why.",
  ),
  nothing_compared: voids((reasons: string) => `Nothing could be compared: ${reasons}.`),
  missing_results: voids(
    (rows: string) => `The candidate's results lack ${rows}. In another tool's results, a crash looks like that.`,
    "Check that its run was complete.",
  ),
  uneven_flaw: voids((flaw: string) => `only one side has this flaw, so they do not do the same work: ${flaw}`),
  lazy_result: voids(
    (getters: string) => `the candidate's gain may be work that it put off, since nothing reads its getter ${getters}.`,
    "Read it in the body.",
  ),
  no_own_code: voids(
    (instead: string) => `no benchmark ran any of the side's own source${instead}.`,
    "Import the code under test from the repository, and keep it out of the benchmarks' folder.",
  ),
  not_built: voids(
    (file: string) => `it needs ${file}, which Weir could not build for each side.`,
    'Give the command that makes it, as in --setup "npm run build".',
  ),
  not_loaded: voids(
    (file: string, cause: string) => `Neither side can load ${file}: ${cause}.`,
    "Mend it, or name the other files with --file.",
  ),
  shared_address: voids(
    (address: string) => `both sides send to the same address, ${address}, so Weir cannot see the change.`,
    "Start the server in the benchmark's file, or gate on its module.",
  ),
  failing_route: voids(
    (route: string, causes: string) => `Most requests to ${route} failed (${causes}), so its work was not measured.`,
    "Give the server its data or a login, or leave the route out with -e.",
  ),
  shared_build: voids(
    (path: string) => `building either side writes ${path}, so both would run the same program.`,
    "Build into the project's own folder.",
  ),
  stale_build: notes(
    (source: string, rows: string) =>
      `The sources differ (${source}), but both sides loaded the same files for ${rows}.`,
    'If that is a stale build, build both sides with --setup "npm run build".',
  ),
  lent_code: notes(
    (files: string) => `Both sides ran the candidate's ${files}, so a change there is not measured.`,
    "If that is code under test, move it out of the benchmarks' folder.",
  ),
  own_code: notes(
    (files: string) => `Each side ran its own ${files}, as code under test.`,
    "If that is a benchmark's helper, move it to a fixtures folder, which both sides share.",
  ),
  dependency_versions: notes(
    (name: string, versions: string) => `The sides loaded different versions of ${name} (${versions}).`,
    "The change may be that dependency's.",
  ),
  one_at_a_time: notes(
    (rows: string) => `The sides of ${rows} could not run side by side, so they ran one after the other.`,
    "That takes more pairs. Give each its own port or lock.",
  ),
  unpinned: notes(
    (rows: string) => `The sides of ${rows} could not be pinned to a core, so their noise cancels less.`,
    "That takes more pairs. Check that taskset is installed, and may be used.",
  ),
  over_budget: notes(
    (time: string) =>
      `It took ${time}, since every benchmark gets a first look, and one that looks worse gets a verdict.`,
    "Raise --total-budget, or split the suite with --shard.",
  ),
  repeated_name: notes(
    (names: string) => `Several results have ${names}. They are numbered and matched by their order.`,
    "Give each its own name.",
  ),
  environment_differs: notes(
    (noun: string, values: string) => `The ${noun} differ (${values}).`,
    "Make them the same, unless that is the change being judged.",
  ),
  objective_differs: notes(
    (values: string) => `The latency objectives differ (${values}).`,
    "Give both the same --p99.",
  ),
  reference_shift: notes(
    (times: string) => `The reference loop moved (${times}): the host's speed may differ.`,
    "Measure both sides in turns with weir compare.",
  ),
  host_shift: notes((evidence: string) => evidence, "Measure again, best in turns with weir compare."),
  noisy_host: notes(
    (signs: string) => `The host seems noisy (${signs}), so weak verdicts that it could explain are inconclusive.`,
    "To settle them, run 3 forks or more: save_result merges runs.",
  ),
  new_segment: notes(
    (where: string) => `A new segment starts at point ${where}. No commit is blamed for the step to it.`,
  ),
  too_few_points: notes(
    (least: string) => `A segment has fewer than ${least} points, too few to show a shift.`,
    "Add more runs.",
  ),
};

const OF_A_FILE = {
  heading_rows: notes(
    (path: string, rows: string, shown: string) =>
      `${path}: left out ${rows} above the data, as a title or units: ${shown}.`,
    "If one is data, move it further down.",
  ),
  text_column: notes(
    (path: string, column: string, cell: string) =>
      `${path}: the column ${column} has mostly numbers, but is read as text for cells such as ${cell}.`,
    "Mend them, or leave them empty.",
  ),
  repeated_header: notes(
    (path: string, rows: string, row: string) =>
      `${path}: left out ${rows} repeating the header, first after row ${row}.`,
  ),
  stray_cells: notes(
    (path: string, column: string, cells: string, first: string) =>
      `${path}: the column ${column} has ${cells}, first ${first}.`,
    "Mend it, or leave it empty.",
  ),
  unnamed_cells: voids(
    (path: string, cells: string, first: string) =>
      `${path}: left out ${cells} with no name in the header, first ${first}.`,
    "Name the column.",
  ),
  short_rows: notes(
    (path: string, rows: string, row: string) =>
      `${path}: ${rows} had fewer cells than the header, first row ${row}. The last fields were left empty.`,
    "Check that nothing was cut off.",
  ),
  summing_rows: notes(
    (path: string, rows: string, first: string) => `${path}: left out ${rows} summing up the others, first ${first}.`,
  ),
  total_row: voids(
    (path: string, cell: string) => `${path}: its last row (${cell}) was read as data, so a sum may be doubled.`,
    "If it sums the others, remove it.",
  ),
  long_integers: notes(
    (path: string, rows: string, line: string) =>
      `${path} has numbers too long or too large for JavaScript in ${rows}, first in line ${line}. Jobs and modules get them as text, with all their digits.`,
    "Wrap one in Number() to compute with it.",
  ),
  reserved_field: notes(
    (path: string, field: string) => `${path}: its ${field} is replaced by Weir's own.`,
    "Rename it.",
  ),
  time_unit: notes((place: string, reading: string) => `${place} was read as ${reading}`),
  no_year: notes(
    (place: string, date: string, reading: string) =>
      `${place}: its dates have no year, so ${date} was read as ${reading}.`,
  ),
  sorted: notes((path: string) => `${path} is not in order of time, so its rows were sorted first.`),
  out_of_order: notes(
    (rows: string) => `${rows} were earlier than a row before them, and were offered at once.`,
    "Sort it by time.",
  ),
  row_apart: notes(
    (row: string, time: string, nearest: string) =>
      `Row ${row} has the time ${time}, and the nearest other ${nearest}, so the replay is mostly a wait.`,
    "If its time is wrong, mend it.",
  ),
  row_ahead: notes(
    (row: string, time: string, rows: string, first: string) =>
      `Row ${row} has the time ${time}, which is ahead of ${rows} after it, the first at ${first}.`,
    "If its time is wrong, mend it. If not, sort the rows by time.",
  ),
};

const OF_A_JOB = {
  late_rows: notes(
    (operator: string, rows: string) => `"${operator}" left out ${rows}.`,
    "Raise its source's max_delay.",
  ),
  no_max_delay: voids(
    () => "Rows were late, although no source allows for that.",
    "Give the source a max_delay. If its file has grown since a checkpoint, run the job anew.",
  ),
  blank_keys: notes(
    (operator: string, rows: string) => `"${operator}" matched ${rows} with no other, for an empty key.`,
  ),
  escaped_formulas: notes(
    (path: string, cells: string) =>
      `${path}: ${cells} that a spreadsheet would run as a formula got an apostrophe in front.`,
    "To write them as they are, give the sink escape_formulas: false.",
  ),
  unread_amounts: voids(
    (operator: string, values: string, aggregate: string, one: string) =>
      `"${operator}" left ${values} out of ${aggregate} for being no number, such as ${one}.`,
    "Mend those that are amounts.",
  ),
  no_match: notes(
    (operator: string, path: string, rows: string, fate: string) =>
      `"${operator}" found no match in ${path} for ${rows}. ${fate}`,
  ),
  not_a_number: notes(
    (operator: string, values: string, aggregate: string, first: string) =>
      `"${operator}" left ${values} out of ${aggregate} for being no number, first ${first}.`,
  ),
  shifted_rows: voids(
    (path: string) => `The checkpoint counted the repeated headers of ${path} as rows, so as many may be missing.`,
    "Run the job anew.",
  ),
  over_memory: notes(
    () => "State in memory outgrew the usable 70% of the budget.",
    "Raise memory, or set state: disk.",
  ),
};

const OF_A_LOAD = {
  driver_limited: voids((load: string, reason: string) => `driver_limited at ${load}: ${reason}.`),
  repeated_rows: notes(
    (name: string, rows: string, times: string) =>
      `${name} was looped: its ${rows} went out about ${times}, warm-up included, with the same ids and keys. A target that skips or caches repeats seems faster than it is.`,
    "Use a longer file, or --rows.",
  ),
  no_request: notes((path: string, lines: string) => `${path}: left out ${lines} with no request.`),
  unsent_method: notes(
    (path: string, requests: string) => `${path}: left out ${requests}, which may change data.`,
    "To send them, name the method in --methods.",
  ),
  other_hosts: notes(
    (path: string, requests: string, host: string) => `${path}: left out ${requests} to other hosts than ${host}.`,
    "For another host, export only its requests.",
  ),
  unsent_routes: voids(
    (routes: string, percent: string) =>
      `The part of the log that was sent lacks ${routes}, with ${percent}% of its requests.`,
    "Give a part that is like the whole, or shuffle its lines.",
  ),
  late_start: voids((ms: string) => `It began ${ms} ms after --start-at.`, "Give a later time."),
  rare_routes: voids(
    (routes: string) => `The trial was too short to show a backlog on ${routes}.`,
    "Raise --duration.",
  ),
  unseen_route: voids(
    (routes: string) => `--p99 names ${routes}, which got no request.`,
    "Spell it as the table of routes does, or raise --duration.",
  ),
  only_accepted: notes(
    (count: string) =>
      `${count} replies were 202, which only accepts the work. Its end was not seen, so a queue may grow.`,
    "To measure the work, write a module that reports each row when it is done.",
  ),
  unseen_replies: voids(
    (state: string) => `The module called its rows done, but most replies to its fetch ${state}.`,
    "Return the response from request, so that Weir reads and judges it.",
  ),
  one_row_at_a_time: notes(
    (share: string) =>
      `The generator takes one row at a time, and was busy for only ${share} of the time. If it calls a service, this limit is the loop's and not the service's.`,
    "Export { request(row) } instead, which Weir calls without waiting for the last row.",
  ),
  memory_growth: notes(
    (mib: string, cause: string) => `The target's memory climbs steadily, by ${mib} MiB a minute. ${cause}`,
  ),
  one_for_one: notes(
    () => "A count is matched to the rows sent one for one, whatever --expect says.",
    "Make completed() count each row once, also one that is dropped, or those rows read as a backlog.",
  ),
  buffers_output: notes(
    () =>
      "The target buffers its output: its last rows came only when its input was closed. Its latency is that buffer's, not a lack of speed.",
    "Make it flush each row, as python3 -u or stdbuf -oL do.",
  ),
  short_for_cycle: notes(
    () =>
      "The trial is short for the target's cycle: latency rose and fell too few times to show whether a backlog grows, so the verdict rests on p99 alone.",
    "Raise --duration to several times the time between its flushes or commits.",
  ),
  latency_inferred: notes(
    () =>
      "Latency is inferred from a count (latency_inferred), as if rows finished in order. That hides a slow few, so the tail is not known and the true p99 may be far higher.",
    "Have each row reported by its id, or read the results with out=.",
  ),
};

const OF_A_DIAGNOSIS = {
  not_enough_data: voids((lack: string, needed: string) => `There is not enough data${lack}. ${needed}.`),
  missing_data: voids((extent: string) => `Data is missing for ${extent}`),
  not_node: voids(
    () => "No Node process was seen, so Weir has only the program's CPU and memory.",
    "If it is Node, it must keep the NODE_OPTIONS that it is given, and run without the permission model.",
  ),
  unseen_work: voids((kinds: string) => `The program works through ${kinds}, into which Weir does not see.`),
  long_wait: voids(
    (remote: string, share: string) =>
      `The program waits on ${remote} for ${share} of the time, in calls that are long or never answered.`,
    "That is healthy only if it polls for work.",
  ),
  unexplained_backlog: voids(
    (routes: string) => `Requests pile up on ${routes}, and no connection, thread or function explains it.`,
    "Look for a lock, a queue or a timer in the program itself.",
  ),
  compaction_unjudged: notes(() => "There is not enough data to judge compaction.", "Record more than 10 minutes."),
  job_failed: notes((cause: string) => `The job failed: ${cause}`),
  unreached_stage: notes(
    (stage: string) => `No row went through "${stage}".`,
    "If it should have, note that pipe() and pipeline() return their last stream: return compose(...) of them all.",
  ),
};

export const DOUBTS = {
  ...OF_A_SCORE,
  ...OF_A_RUN,
  ...OF_A_COMPARISON,
  ...OF_A_FILE,
  ...OF_A_JOB,
  ...OF_A_LOAD,
  ...OF_A_DIAGNOSIS,
} satisfies Record<string, DoubtKind>;
