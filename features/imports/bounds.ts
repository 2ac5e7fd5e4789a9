// The command reads these without loading the engine.
export const KINDS = ['comments', 'comment-likes', 'target-likes', 'follows'] as const;
export const MAX_BATCH_RECORDS = 500;
/** With the batch's other fields, they fit a request's body. */
export const MAX_BATCH_BYTES = 62 * 1024;
/** The highest that `comments.maxCharacters` can be. */
export const MAX_TEXT_CHARACTERS = 10_000;
/** How many comments of one instant can be put in order. */
export const TURN_COUNT = 1000;
