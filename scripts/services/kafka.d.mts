export interface KafkaOptions {
  port?: number;
  controllerPort?: number;
  clusterId?: string;
  properties?: Record<string, string | number>;
  formatArguments?: string[];
  detached?: boolean;
  isShortLived?: boolean;
}
export function newClusterId(): string;
export function startKafka(folder: string, options?: KafkaOptions): Promise<void>;
