package io.tarry.scheduler.admin;

import io.tarry.scheduler.entry.SetAsideEntry;
import io.tarry.scheduler.entry.TimerHandle;

/**
 * A delayed record that cannot be read.
 *
 * @param handle identifies the record for {@link TimerAdmin#dropDamaged}
 * @param known what is still known about the record
 */
public record DamagedTimer(TimerHandle handle, SetAsideEntry known) {}
