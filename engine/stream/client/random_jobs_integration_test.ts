// The random jobs that `make test` has no time for.
// Untimed: it may run beside another.
process.env.FIRST_SEED = "51";
process.env.JOBS = "250";
await import("./random_jobs_test.ts");
