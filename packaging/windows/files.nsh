; Removes the app's files by the list that came with them, so that nothing else in their folder is lost.

!include TextFunc.nsh

!define LIST_NAME "installed.txt"
!define UNINSTALLER "Uninstall.exe"

; Windows refuses to open a running program for writing.
!macro NoteIfRunning program
    ${If} ${FileExists} "${program}"
        ClearErrors
        FileOpen $1 "${program}" a
        ${If} ${Errors}
            StrCpy $0 running
        ${Else}
            FileClose $1
        ${EndIf}
    ${EndIf}
!macroend

; The app is never ended from here: it may hold unsaved work. With /S, the exit code is then 2.
!macro WaitUntilClosed folder
    ${Do}
        StrCpy $0 closed
        !insertmacro NoteIfRunning "${folder}\python\${NAME}.exe"
        !insertmacro NoteIfRunning "${folder}\python\python.exe"
        ${If} $0 == closed
            ${Break}
        ${EndIf}
        ${If} ${Cmd} `MessageBox MB_RETRYCANCEL|MB_ICONEXCLAMATION \
            "${TITLE} is still running. Close its windows, stop any studio command, then choose Retry." \
            /SD IDCANCEL IDCANCEL`
            SetErrorLevel 2
            Quit
        ${EndIf}
    ${Loop}
!macroend

!macro RemoveListed folder
    ClearErrors
    FileOpen $0 "${folder}\${LIST_NAME}" r
    ${IfNot} ${Errors}
        DetailPrint "Removing the installed version"
        SetDetailsPrint none
        ${Do}
            FileReadUTF16LE $0 $1
            ${TrimNewLines} $1 $1
            ${If} $1 == ""
                ${Break}
            ${EndIf}
            StrCpy $2 $1 "" -1
            ${If} $2 == "\"
                RMDir "${folder}\$1"
            ${Else}
                Delete "${folder}\$1"
            ${EndIf}
        ${Loop}
        FileClose $0
        SetDetailsPrint both
    ${EndIf}
!macroend

!macro RemoveApp folder
    !insertmacro RemoveListed "${folder}"
    Delete "${folder}\${LIST_NAME}"
    Delete "${folder}\${UNINSTALLER}"
    ; A folder cannot go while it is the current one.
    SetOutPath $TEMP
    RMDir "${folder}"
!macroend
