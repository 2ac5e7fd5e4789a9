export function startRedis(folder: string, options?: { port?: number; detached?: boolean }): Promise<void>;
