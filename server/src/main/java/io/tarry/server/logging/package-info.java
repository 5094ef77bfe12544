/** Sets up Logback, for a broker in its own process and for one that is embedded in a test. */
@NullMarked
package io.tarry.server.logging;

import org.jspecify.annotations.NullMarked;
