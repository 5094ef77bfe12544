package io.tarry.store.queue;

/** Names a queue by its topic's number and its partition. */
public record QueueId(int topic, int partition) {}
