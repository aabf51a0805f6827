<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-supervisor-studio">
    <comment>Supervisor Studio project</comment>
    <sub-class-of type="application/json"/>
    <icon name="org.supervisorstudio.Studio"/>
    <glob pattern="*.studio"/>
  </mime-type>
</mime-info>
