/** What an operator can ask of the scheduler: statistics, pages of pending records, and cancelling, delivering or moving them. */
@NullMarked
package io.tarry.scheduler.admin;

import org.jspecify.annotations.NullMarked;
