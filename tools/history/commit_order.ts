// A shift is blamed on a commit, so a history follows one branch, in the order of its commits.

import type { Caller } from "../../engine/base/caller.ts";
import { formatCount } from "../../engine/base/count.ts";
import { InputError } from "../../engine/base/errors.ts";
import { groupBy } from "../../engine/base/group_by.ts";
import { textMs } from "../../engine/tables/time_text.ts";
import { askGit, git, tipOf } from "../gate/git.ts";

const ALL_BRANCHES = "all";
const MAIN_BRANCHES = ["main", "master"];
const SHORTEST_HASH = 7;
const HASH = /^[0-9a-f]{7,64}$/;
const MOST_BRANCHES_NAMED = 5;

type Progress = Caller["progress"];

export interface Run {
  commit: string | null;
  committed_at?: string;
  branch?: string;
}

export function branchInCi(): string | undefined {
  const { GITHUB_HEAD_REF, GITHUB_REF_TYPE, GITHUB_REF_NAME, CI_COMMIT_BRANCH, CI_MERGE_REQUEST_SOURCE_BRANCH_NAME } =
    process.env;
  const pushed = GITHUB_REF_TYPE === "branch" ? GITHUB_REF_NAME : CI_COMMIT_BRANCH;
  return GITHUB_HEAD_REF || CI_MERGE_REQUEST_SOURCE_BRANCH_NAME || pushed || undefined;
}

export function commitTime(commit: string | null): string | undefined {
  return commit && HASH.test(commit) ? git(".", "log", "-1", "--format=%cI", commit, "--") : undefined;
}

/** Gives a commit's place among the ancestors of these, oldest first, or NaN. Outside a repository there are none. */
function ancestry(tips: string[], order: string): (run: Run) => number {
  const args = ["rev-list", order, "--reverse", "--ignore-missing", "--stdin"];
  const input = `${tips.join("\n")}\n`;
  const commits = askGit(".", args, input)
    .stdout.split("\n")
    .map((hash, place) => ({ hash, place }));
  const byStart = groupBy(commits, ({ hash }) => hash.slice(0, SHORTEST_HASH));
  return ({ commit }) => {
    const alike = commit ? byStart.get(commit.slice(0, SHORTEST_HASH)) : undefined;
    return alike?.find(({ hash }) => hash.startsWith(commit ?? ""))?.place ?? Number.NaN;
  };
}

/** The runs whose rank is known change places among themselves. The others stay where they are. */
function sortedWhereKnown<T>(runs: T[], rankOf: (run: T) => number): T[] {
  const ranked = runs.map((run) => ({ run, rank: rankOf(run) }));
  const known = ranked.filter(({ rank }) => !Number.isNaN(rank)).sort((a, b) => a.rank - b.rank);
  let next = 0;
  return ranked.map(({ run, rank }) => (Number.isNaN(rank) ? run : known[next++].run));
}

function withoutOtherNames<T extends Run>(
  runs: T[],
  wanted: string | undefined,
  path: string,
  progress: Progress,
): T[] {
  const byBranch = groupBy(
    runs.filter(({ branch }) => branch),
    ({ branch }) => branch ?? "",
  );
  const names = [...byBranch].sort(([, a], [, b]) => b.length - a.length).map(([name]) => name);
  const chosen = wanted ?? MAIN_BRANCHES.find((name) => byBranch.has(name)) ?? names[0];
  const listed = (some: string[]): string =>
    some.slice(0, MOST_BRANCHES_NAMED).join(", ") + (some.length > MOST_BRANCHES_NAMED ? " and more" : "");
  const kept = runs.filter(({ branch }) => !branch || branch === chosen);
  if (kept.length === 0)
    throw new InputError(`${path} has no branch "${chosen}". Give --branch one of ${listed(names)}.`);
  if (kept.length < runs.length) {
    const others = listed(names.filter((name) => name !== chosen));
    const count = formatCount(runs.length - kept.length, "result");
    progress(`Following ${chosen} in ${path}. Left out: ${count} of ${others}. --branch takes another, or all.`);
  }
  return kept;
}

/** Where a run names no branch, git can tell that its commit is of another. */
function withoutOtherLines<T extends Run>(
  runs: T[],
  isKnown: (run: T) => boolean,
  ref: string,
  progress: Progress,
): T[] {
  const unnamed = runs.filter((run) => !run.branch && isKnown(run));
  // A shallow clone does not know how its commits are related.
  if (unnamed.length === 0 || git(".", "rev-parse", "--is-shallow-repository") !== "false") return runs;
  const placeOf = ancestry([tipOf(ref) ?? ""], "--first-parent");
  const others = new Set(unnamed.filter((run) => Number.isNaN(placeOf(run))));
  // The branch that is checked out may hold only the history, as gh-pages does.
  if (others.size === 0 || others.size === unnamed.length) return runs;
  const count = formatCount(others.size, "result");
  progress(`Following ${ref}. Left out: ${count} of commits off its first parents. --branch takes another, or all.`);
  return runs.filter((run) => !others.has(run));
}

/** The runs of one branch, oldest commit first. They come in the order in which they were made. */
export function alongBranch<T extends Run>(
  runs: T[],
  branch: string | undefined,
  path: string,
  progress: Progress,
): T[] {
  const hashes = [...new Set(runs.flatMap(({ commit }) => (commit && HASH.test(commit) ? [commit] : [])))];
  const placeOf = hashes.length > 0 ? ancestry(hashes, "--date-order") : () => Number.NaN;
  const byTime = sortedWhereKnown(runs, ({ committed_at }) =>
    committed_at ? textMs(committed_at, "ymd") : Number.NaN,
  );
  if (branch === ALL_BRANCHES) return sortedWhereKnown(byTime, placeOf);
  if (branch !== undefined && runs.every((run) => !run.branch) && tipOf(branch) === undefined) {
    throw new InputError(`Cannot follow "${branch}": ${path} names no branches, and git knows none of that name here.`);
  }
  const named = withoutOtherNames(byTime, branch, path, progress);
  const own = withoutOtherLines(named, (run) => !Number.isNaN(placeOf(run)), branch ?? "HEAD", progress);
  return sortedWhereKnown(own, placeOf);
}
