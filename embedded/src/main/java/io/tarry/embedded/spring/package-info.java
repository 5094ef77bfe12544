/** Runs Tarry inside a Spring test. This package is public API. It is loaded only if Spring's test framework is on the class path. */
@NullMarked
package io.tarry.embedded.spring;

import org.jspecify.annotations.NullMarked;
