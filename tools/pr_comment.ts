#!/bin/sh
//usr/bin/true; exec "${0%/*}/../bin/weir.js" "$0" "$@"

import { InputError } from "../engine/base/errors.ts";
import { readText } from "../engine/base/files.ts";
import { wholeNumber } from "../engine/base/quantity.ts";
import { option, positional, text } from "./cli/arguments.ts";
import { progress } from "./cli/progress.ts";
import { defineTool } from "./cli/tool.ts";
import { keepComment } from "./gate/comment.ts";

const READ_ONLY =
  "No comment is written: this token may not. That is so for every pull request from a fork. " +
  "For others, give the job the permission pull-requests: write.";

/** Exits with 0 also where the token may not write, so that a fork's pull request is not failed for that. */
export default defineTool(import.meta, {
  description: "Keep one comment on a GitHub pull request up to date. It reads GITHUB_TOKEN and GITHUB_API_URL",
  examples: ["weir pr_comment run/summary.md --pr 42"],
  args: {
    markdown: positional("The file with the comment's text"),
    pr: option("The pull request's number", "N", wholeNumber(1)),
    repository: option("Its repository (default: GITHUB_REPOSITORY)", "OWNER/NAME", text),
    key: option("Tells apart the comments of several jobs", "NAME", text, "compare"),
  },
  async run(args, signal) {
    const { GITHUB_TOKEN: token, GITHUB_API_URL: api = "https://api.github.com", GITHUB_REPOSITORY } = process.env;
    const { pr, key, repository = GITHUB_REPOSITORY ?? "" } = args;
    if (pr === undefined) throw new InputError("--pr is missing: the pull request's number.");
    if (!/^[\w.-]+\/[\w.-]+$/.test(repository))
      throw new InputError(`--repository needs OWNER/NAME, not "${repository}".`);
    if (!token) throw new InputError("GITHUB_TOKEN is not set. Give it a token that may write to pull requests.");
    const outcome = await keepComment(await readText(args.markdown), { api, token, repository, pr, key, signal });
    progress(outcome === "forbidden" ? READ_ONLY : `The comment on #${pr} is ${outcome}.`);
    return {};
  },
});
