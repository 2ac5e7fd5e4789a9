export function isListening(port: number): Promise<boolean>;
export function stopDaemon(folder: string, signal?: NodeJS.Signals): Promise<boolean>;
