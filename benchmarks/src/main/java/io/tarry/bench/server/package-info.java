/** The broker processes under test, and their resource use as Linux reports it. */
@NullMarked
package io.tarry.bench.server;

import org.jspecify.annotations.NullMarked;
