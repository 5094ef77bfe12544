/** The settings of the group coordinator and of share groups. */
@NullMarked
package io.tarry.coordinator.group.config;

import org.jspecify.annotations.NullMarked;
