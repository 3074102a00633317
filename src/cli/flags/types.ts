export interface Flag {
  /** Other spellings, without dashes. A single letter takes one dash. */
  aliases?: readonly string[];
  /** The name of its value, if it takes one. */
  value?: string;
  /** The value is a REF, and may be omitted when `--latest` is given. */
  acceptsLatest?: boolean;
  /** Without a value, the flag has the value "". */
  isValueOptional?: boolean;
  /** The bare words are a text to store, so none of them has a special meaning. */
  acceptsText?: boolean;
  /** The values to complete, or with `choicesOnly`, the only ones allowed. */
  choices?: readonly string[];
  choicesOnly?: boolean;
  /** Joins the values of a flag that may be repeated. */
  repeatSeparator?: string;
  /** Selects a row of `COMMANDS` instead of the search. At most one such flag may be given. */
  action?: boolean;
  /** Removes data or skips a confirmation, so it is never suggested for a mistyped flag. */
  isDestructive?: boolean;
  help: string;
  /** The arguments of a whole command. A test runs it against the demo history. */
  example: string;
}
