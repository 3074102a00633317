/** The file names and paths that both discovery and parsing use. */

export const CHATS_COMPONENT = "ChatSessionStateTemp";
