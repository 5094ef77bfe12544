package io.tarry.scheduler.admin;

import io.tarry.scheduler.entry.SetAsideEntry;
import io.tarry.scheduler.entry.TimerHandle;

/**
 * A delayed record that cannot be read.
 *
 * @param handle names it for {@link TimerAdmin#dropDamaged}
 * @param known what is still known about it
 */
public record DamagedTimer(TimerHandle handle, SetAsideEntry known) {}
