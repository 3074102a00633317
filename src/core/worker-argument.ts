/** The program is its own worker script. This argument selects the archive's tasks instead of the index's. */
export const ARCHIVE_WORKER_ARGUMENT = "archive-worker";
