<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-gdstudio">
    <comment>Gradient Descent Studio experiment</comment>
    <sub-class-of type="application/json"/>
    <icon name="gdstudio"/>
    <glob pattern="*.gdstudio"/>
  </mime-type>
</mime-info>
