/** Finds and removes damage in a data folder while no broker is running on it. */
@NullMarked
package io.tarry.store.repair;

import org.jspecify.annotations.NullMarked;
