package io.tarry.store.repair;

import io.tarry.store.env.IoTask;

/**
 * A part of the log that cannot be read.
 *
 * @param description names the file and the place
 * @param drop gives up what was there, and leaves a log that reads without it
 */
public record LogDamage(String description, IoTask drop) {}
