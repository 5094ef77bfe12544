/** The relay's settings. */
@NullMarked
package io.tarry.relay.config;

import org.jspecify.annotations.NullMarked;
