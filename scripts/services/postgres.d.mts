export function startPostgres(folder: string, options?: { port?: number; detached?: boolean }): Promise<void>;
