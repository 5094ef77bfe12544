/** Gathers settings from a file, the environment and flags, and checks them against the modules' definitions. */
@NullMarked
package io.tarry.server.settings;

import org.jspecify.annotations.NullMarked;
