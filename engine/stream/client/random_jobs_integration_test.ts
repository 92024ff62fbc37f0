// The random jobs that `make test` has no time for.
process.env.FIRST_SEED = "101";
process.env.JOBS = "200";
await import("./random_jobs_test.ts");
