package io.tarry.store.repair;

import io.tarry.store.env.IoTask;

/**
 * A part of the log that cannot be read.
 *
 * @param description names the file and the position
 * @param drop permanently discards the damaged part, so that the rest of the log can be read
 */
public record LogDamage(String description, IoTask drop) {}
