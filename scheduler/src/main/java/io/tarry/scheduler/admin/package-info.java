/**
 * What an operator can ask of the scheduler: statistics, pages of pending records, and cancelling or delivering one of
 * them.
 */
@NullMarked
package io.tarry.scheduler.admin;

import org.jspecify.annotations.NullMarked;
