/** The committed records of the group coordinator, and the limits on how much state clients can create. */
@NullMarked
package io.tarry.coordinator.group.state;

import org.jspecify.annotations.NullMarked;
