// Stands in for vitest: `bench` and `describe` up to version 4, and tests with the `bench` fixture from version 5 on.
import { api } from "./vitest_api.ts";
import { declarer } from "./vitest_tree.ts";

export const bench = declarer("bench");
export const { describe, suite, test, it, beforeAll, afterAll, beforeEach, afterEach, aroundAll, aroundEach } = api;
export const { onTestFinished, onTestFailed, expect, assert, expectTypeOf, assertType, vi, vi: vitest, inject } = api;
