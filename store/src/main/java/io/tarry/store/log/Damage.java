package io.tarry.store.log;

import io.tarry.store.Chore;

/**
 * A part of the log that cannot be read.
 *
 * @param description names the file and the place
 * @param drop gives up what was there, and leaves a log that reads without it
 */
public record Damage(String description, Chore drop) {}
