/** The processes under test, and what Linux says about them. */
@NullMarked
package io.tarry.bench.server;

import org.jspecify.annotations.NullMarked;
