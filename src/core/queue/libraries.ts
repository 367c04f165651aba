// This is the entry of dist/queue.js, which only a process that talks to the queue loads.

export { Queue, Worker } from 'bullmq';
export { Redis } from 'ioredis';
