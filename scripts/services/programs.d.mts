export function run(program: string, args: string[]): Promise<string>;
