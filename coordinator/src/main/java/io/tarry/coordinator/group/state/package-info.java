/** The committed records of the group coordinator, and the limits on how much clients can make it keep. */
@NullMarked
package io.tarry.coordinator.group.state;

import org.jspecify.annotations.NullMarked;
