/** How the files of another machine's data directory get into a staging directory. */

/** The hashes of the sessions that the machine has forgotten or excluded. */
export const EXCLUSION_FILE_NAMES = ["forgotten", "excluded"];

export interface TransferDirectories {
  /** Receives the files, at their paths relative to the data directory. */
  stagingDirectory: string;
  /** Has the same layout, and holds the files of earlier pulls. It may not exist. */
  mirrorDirectory: string;
}

export interface Transport {
  /** Copies the exclusion files, the archive's format file, and each manifest that differs from the mirror's. */
  fetchManifests(directories: TransferDirectories): Promise<void>;
  /** On failure, the files that were completely transferred stay in the staging directory. */
  fetchFiles(directories: TransferDirectories, relativePaths: string[]): Promise<void>;
}
